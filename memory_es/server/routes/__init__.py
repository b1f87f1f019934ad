"""Routes beside the operations. Each module has `routes(services)`."""

"""SQL reporting: read-only logins, ad hoc queries and the shipped reports."""

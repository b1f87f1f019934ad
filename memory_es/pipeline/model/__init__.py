"""The extractor that asks a language model. The model proposes; this code checks."""

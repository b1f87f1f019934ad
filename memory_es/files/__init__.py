"""The readable files: a projection of scenes, personas and backups."""

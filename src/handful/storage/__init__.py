"""The saved formats: model folders, pretrained folders and project files."""

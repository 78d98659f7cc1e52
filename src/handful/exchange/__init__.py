"""Files that come into a project and go out of it: importing, matching, exports and migration."""

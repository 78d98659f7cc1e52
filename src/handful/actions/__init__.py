"""One function for each command on a sheet or a project, which every interface calls."""

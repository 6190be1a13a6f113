"""robodraw in a browser: the workbench behind an HTTP API, one event stream and a page."""

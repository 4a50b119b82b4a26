"""`match`: compare what texts assert. Each version is a folder, sealed once it is released."""

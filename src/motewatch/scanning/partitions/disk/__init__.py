"""What a large scan keeps on disk between its stages."""

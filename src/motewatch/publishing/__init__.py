"""What a data set needs before it is published: reasons for flags, provenance and NetCDF."""

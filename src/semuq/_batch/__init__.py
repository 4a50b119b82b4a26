"""Long runs that resume, on one machine or on Ray."""

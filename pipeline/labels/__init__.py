"""Labels that people give after loading: the review sheet, and corrections."""

"""One answer for all the baskets, with no window, by any of the classic algorithms."""

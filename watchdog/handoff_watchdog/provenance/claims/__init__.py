"""What a reply says was done, and whether the steps bear it out."""

"""What users and tasks may ask for, each written once."""

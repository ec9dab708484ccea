"""What happens to the data before learning."""

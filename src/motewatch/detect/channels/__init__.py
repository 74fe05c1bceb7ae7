"""What is known of a channel besides its readings' habits: its role, and a user's word."""

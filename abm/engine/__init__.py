"""What every model stands on. It names no particular model or learner."""

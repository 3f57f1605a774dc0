"""What models are made of: kinds of agent, their values, births and deaths, the schedule, minds and metrics."""

"""The numbers that several of the hunt's files share."""

# -0.1 to seven digits. Sums of this are exact, so rounding cannot break a tie between two actions.
STEP_REWARD = -round(0.1 * 2**24) / 2**24
CAPTURE_REWARD = 1.0

NO_ACTION = -1
SITUATIONS = 1024  # the latest ones are kept, to compare the hunters' policies on
LONGEST_EPISODE = 1000  # of a longer one, only the last steps are told

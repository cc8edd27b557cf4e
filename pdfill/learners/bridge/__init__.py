"""The learner that bridges a gap from the rows around it, in its group and in time."""

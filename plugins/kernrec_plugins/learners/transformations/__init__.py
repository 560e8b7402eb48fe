"""Learners that reduce a multi-label problem to ordinary ones, for any base classifier."""

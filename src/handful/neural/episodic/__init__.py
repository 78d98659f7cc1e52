"""The episodic learners, and the additions of Ohashi et al. (2021) to them."""

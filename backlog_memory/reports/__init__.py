"""What people and agents are shown: the handover, a review, a pull request's section and the page."""

"""Speed, memory and scanner quality, each as a comparison made in one run. `make bench` runs them."""

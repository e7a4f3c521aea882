"""What is shown to agents and builders: selected, masked, fitted to a budget and rendered."""

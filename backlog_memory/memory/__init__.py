"""The formats that we write, and their merge: memories, knowledge, retirements and facts."""

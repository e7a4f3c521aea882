"""How a backlog's memory is doing: doctor, statistics and metrics."""

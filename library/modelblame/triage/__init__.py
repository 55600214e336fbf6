"""Why a bug happened: labels are only one of the causes."""

"""The optimal regression fix: minimise `|r - A d|^2 + penalty * |d|`, within bounds and a budget."""

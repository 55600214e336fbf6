"""The optimal regression fix: minimise `|r - A d|^2 + penalty * |d|`, in bounds and a budget."""

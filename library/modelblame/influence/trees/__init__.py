"""Every library's trees in one neutral form, and the index of the training rows' leaves."""

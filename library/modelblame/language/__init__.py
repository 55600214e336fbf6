"""Which training examples taught a language model to say something. Nothing here needs PyTorch."""

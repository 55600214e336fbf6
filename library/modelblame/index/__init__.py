"""The slow work that every fix on a model shares, done once and kept in parts."""

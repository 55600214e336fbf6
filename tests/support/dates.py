"""A transformer that needs real dates. Workers load it from here."""


def day_of_year(frame):
    return frame.apply(lambda column: column.dt.day_of_year / 365)

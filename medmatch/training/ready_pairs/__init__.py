"""The recipe of the ready DA-BiMPM."""

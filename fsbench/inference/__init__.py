"""Running any frozen network faster, without changing it or knowing its classes."""

"""What the compiled strategies share: the compiler's settings, slots, and the box test."""

"""The right answers, and how a strategy's differ from them."""

"""The measurements behind the docs. Run one from the checkout: python -m benchmarks.speed.game"""

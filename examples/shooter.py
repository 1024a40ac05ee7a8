"""A small pygame shooter that plays itself, and prints what its collisions cost.

python examples/shooter.py                       with pygame's groupcollide
python examples/shooter.py --record shooter.npz  the same, recorded
python examples/shooter.py --fast                with cbench's
"""

import argparse
import random
import statistics
import time

import pygame

import cbench.game
from cbench.scenarios import Recorder

SCREEN = pygame.Rect(0, 0, 1920, 1080)
ENEMIES, BULLETS = 600, 800


class Mover(pygame.sprite.Sprite):
    def __init__(self, group, size, colour, speed):
        super().__init__(group)
        self.image = pygame.Surface(size)
        self.image.fill(colour)
        self.rect = self.image.get_rect(x=random.randrange(SCREEN.w), y=random.randrange(SCREEN.h))
        self.velocity = random.randint(-2, 2), speed

    def update(self):
        self.rect.move_ip(self.velocity)
        if not self.rect.colliderect(SCREEN):
            self.kill()


def play(frames, groupcollide, recorder):
    screen = pygame.display.set_mode(SCREEN.size)
    enemies, bullets, times, score = pygame.sprite.Group(), pygame.sprite.Group(), [], 0
    while len(times) < frames and not pygame.event.peek(pygame.QUIT):
        while len(enemies) < ENEMIES:
            Mover(enemies, (20, 20), "tomato", 2)
        while len(bullets) < BULLETS:
            Mover(bullets, (3, 8), "white", -9)
        enemies.update()
        bullets.update()
        if recorder:
            recorder.add({"enemies": enemies, "bullets": bullets})
        started = time.perf_counter()
        score += len(groupcollide(bullets, enemies, True, True))
        times.append(1000 * (time.perf_counter() - started))
        screen.fill("black")
        enemies.draw(screen)
        bullets.draw(screen)
        pygame.display.flip()
    print(
        f"Score {score}. Collisions: {statistics.median(times):.1f} ms a frame, "
        f"{max(times):.1f} at worst."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fast", action="store_true")
    parser.add_argument("--record", metavar="FILE")
    parser.add_argument("--frames", type=int, default=200)
    given = parser.parse_args()
    random.seed(1)
    pygame.display.init()
    groupcollide = cbench.game.groupcollide if given.fast else pygame.sprite.groupcollide
    recorder = given.record and Recorder(given.record, collide=[("bullets", "enemies")])
    play(given.frames, groupcollide, recorder)
    if recorder:
        recorder.close()


if __name__ == "__main__":
    main()

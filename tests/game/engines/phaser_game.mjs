// A Phaser game with Arcade physics. After five frames it prints Phaser's overlaps, and saves.
import * as Phaser from "phaser";
import { Recorder } from "./recorder.mjs";

const random = new Phaser.Math.RandomDataGenerator(["1"]);
const anywhere = () => [random.realInRange(0, 300), random.realInRange(0, 300)];
const COLLIDING = [
  ["player", "enemies"],
  ["enemies", "enemies"],
  ["enemies", "walls"],
  ["enemies", "sensors"],
  ["enemies", "tiles"],
];
const recorder = new Recorder();
const layers = {};
let frames = 0;

function create() {
  this.textures.createCanvas("block", 20, 10);
  layers.player = this.physics.add.sprite(150, 150, "block").setScale(6);

  // These bodies differ from their sprites' bounds in size, in place and in angle.
  layers.enemies = this.physics.add.group();
  for (let k = 0; k < 60; k++) {
    const enemy = layers.enemies.create(...anywhere(), "block");
    enemy.setScale(1.5).setAngle(k * 7).setVelocity(random.realInRange(-90, 90), 40);
    enemy.body.setSize(14, 22).setOffset(k % 9, -3);
  }
  const [disabled, ghost, destroyed, hidden] = layers.enemies.getChildren();
  for (const enemy of [disabled, ghost, destroyed, hidden]) enemy.body.reset(150.3, 150.3);
  disabled.disableBody(true, true);
  ghost.body.checkCollision.none = true;
  destroyed.destroy();
  layers.enemies.killAndHide(hidden); // Its body still collides.

  const walls = this.physics.add.staticGroup();
  for (let k = 0; k < 20; k++) walls.create(...anywhere(), "block").setScale(2).refreshBody();
  layers.walls = [walls];
  layers.sensors = [
    this.physics.add.body(20.5, 30.5, 90, 70),
    this.physics.add.staticBody(200.5, 220.5, 90, 70),
  ];

  const data = Array.from({ length: 9 }, (_, y) => Array.from({ length: 9 }, (_, x) => (x * y) % 2));
  const map = this.make.tilemap({ data, tileWidth: 10, tileHeight: 10 });
  layers.tiles = map.createLayer(0, map.addTilesetImage("block"), 7, 9).setScale(3).setCollision(1);

  // These have no bodies, and only the first is alive.
  layers.scenery = [1, 2, 3].map(() => this.add.sprite(100, 50, "block"));
  layers.scenery[1].setActive(false);
  layers.scenery[2].destroy();

  for (const pair of COLLIDING) recorder.collide(...pair);
}

function nameOf(layer, object) {
  if (layer === "tiles") {
    const corner = layers.tiles.tileToWorldXY(object.x, object.y);
    return `tiles@${corner.x.toFixed(2)},${corner.y.toFixed(2)}`;
  }
  const body = object.body ?? object;
  return `${layer}@${body.x.toFixed(2)},${body.y.toFixed(2)}`;
}

function update() {
  recorder.add(layers);
  if (++frames !== 5) return;
  for (const [a, b] of COLLIDING) {
    const print = (one, other) => console.log("PAIR", nameOf(a, one), nameOf(b, other));
    const isSolid = (_, other) => b !== "tiles" || other.collides;
    for (const one of a === "player" ? [layers.player] : layers[a].getChildren()) {
      this.physics.overlap(one, layers[b], print, isSolid);
    }
  }
  recorder.save("phaser game.csv");
  this.scene.pause();
}

new Phaser.Game({
  type: Phaser.CANVAS,
  width: 300,
  height: 300,
  audio: { noAudio: true },
  physics: { default: "arcade", arcade: { fixedStep: false } },
  scene: { create, update },
});

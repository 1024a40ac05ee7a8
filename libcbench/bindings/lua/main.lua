-- A ship flies through two rocks. Run this folder with `love`, or this file with `luajit`.
if not love then package.path = (arg[0]:match(".*[/\\]") or "") .. "?.lua;" .. package.path end
local cbench = require("cbench")

local SHIP, ROCK = 1, 2
local broadphase = cbench.new()
broadphase:setColliding(ROCK, ROCK, false)

local ship = {name = "the ship", x = 0, y = 0, w = 4, h = 4, layer = SHIP}
local objects = {
  ship,
  {name = "one rock", x = 10, y = 0, w = 10, h = 10, layer = ROCK},
  {name = "another rock", x = 18, y = 0, w = 12, h = 10, layer = ROCK},
}

for frame = 0, 2 do
  ship.x = 11 * frame
  broadphase:update(objects)
  for a, b in broadphase:pairs() do print(("frame %d: %s and %s"):format(frame, a.name, b.name)) end
  local began, ended = broadphase:contacts()
  for _, contact in ipairs(began) do print(("  %s meets %s"):format(contact[1].name, contact[2].name)) end
  for _, contact in ipairs(ended) do print(("  %s leaves %s"):format(contact[1].name, contact[2].name)) end
end

print("in the box: " .. #broadphase:query(0, 0, 19, 1))
print("in the circle: " .. #broadphase:within(0, 0, 10))
local hit, time = broadphase:raycast(0, 5, 40, 5)
if hit then print(("the ray hits %s at %g"):format(hit.name, time)) end
local found, distances = broadphase:nearest(33, 2, 2)
for place, object in ipairs(found) do print(("%s is %g away"):format(object.name, distances[place])) end

-- Objects can also be added, moved and removed one at a time.
local ball, hits = broadphase:addCircle({x = 15, y = -6, radius = 2, layer = SHIP})
ball.x, ball.y, hits = broadphase:slide(ball, -3, 10)
print(("the ball slides to %g, %g"):format(ball.x, ball.y))
print("other rocks in reach: " .. #broadphase:within(ball.x, ball.y, 99, {layers = ROCK, exclude = hits[1].object}))
broadphase:remove(ball)

if love then love.event.quit() end

-- A small platform game, a change at a time. Each form has the same one, and prints the same.
local broadphase = require("cbench").new()
local ACTOR, WALL, PICKUP = 1, 2, 3
broadphase:setColliding(WALL, WALL, false)
broadphase:setColliding(WALL, PICKUP, false)

local gone = broadphase:add({x = 0, y = 0, w = 1, h = 1})
local floor = broadphase:add({name = "floor", x = 0, y = 100, w = 200, h = 10, layer = WALL})
local ledge = broadphase:add({name = "ledge", x = 40, y = 50, w = 40, h = 4, layer = WALL})
local coin = broadphase:addCircle({name = "coin", x = 54, y = 36, radius = 2, layer = PICKUP})
local player = broadphase:add({name = "player", x = 10, y = 80, w = 8, h = 8, layer = ACTOR})

local function go(title, x, y, dx, dy, respond)
  player.x, player.y = x, y
  broadphase:moved(player)
  local endX, endY, hits = broadphase:slide(player, dx, dy, respond)
  io.write(("%s %g %g:"):format(title, endX, endY))
  for _, hit in ipairs(hits) do io.write((" %s %s %g %g"):format(hit.object.name, hit.response, hit.normalX, hit.normalY)) end
  print()
end

local function byKind(_, other)
  assert(#broadphase:query(0, 0, 200, 200) == 5)
  return other == ledge and "one-way" or other == coin and "pass" or "slide"
end

local function printHits(title, hits)
  io.write(title, ":")
  for _, hit in ipairs(hits) do io.write(" ", hit.object.name) end
  print()
end

go("slide", 10, 84, 20, 20)
go("stop", 10, 84, 20, 20, "stop")
go("bounce", 10, 84, 20, 28, "bounce")
go("up through", 50, 60, 0, -40, byKind)
go("down onto", 50, 20, 0, 40, byKind)
printHits("walls", broadphase:raycastAll(54, 44, 54, 200, {layers = WALL}))
printHits("all", broadphase:raycastAll(54, 44, 54, 200))
printHits("above", broadphase:raycastAll(54, 44, 54, 0, {exclude = {player}}))
local hit, time, normalX, normalY = broadphase:raycast(54, 10, 54, 200, {exclude = gone})
print(("ray: %s %g %g"):format(hit.name, normalX, normalY))
hit, time = broadphase:boxcast(70, 30, 74, 40, 0, 40, {layers = {WALL, PICKUP}})
print(("boxcast: %s %g"):format(hit.name, time))
hit, time = broadphase:circlecast(150, 85, 5, 0, 20)
print(("circlecast: %s %g"):format(hit.name, time))
print("nearest: " .. broadphase:nearest(54, 43, 1, {exclude = player})[1].name)

local began, again = #broadphase:contacts(), #broadphase:contacts()
broadphase:remove(ledge)
print(("began %d, then %d, ended %d"):format(began, again, #select(2, broadphase:contacts())))

-- The newest object takes the row of the oldest, and still comes last.
broadphase:remove(gone)
broadphase:add({name = "late", x = 0, y = 90, w = 4, h = 4, layer = PICKUP})
player.x, player.y = 0, 92
broadphase:moved(player)
local names = {}
for a, b in broadphase:pairs() do names[#names + 1] = a.name .. " " .. b.name end
print("pairs: " .. table.concat(names, ", "))
assert(broadphase:has(floor) and not broadphase:has(gone))

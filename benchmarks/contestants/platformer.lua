-- Actors fall and walk among tiles, by libcbench's slide or by bump.lua's move. The arguments are
-- the paths of the two modules. This prints the microseconds of each thing that it times.
local cbench, bump = dofile(arg[1]), dofile(arg[2])
local TILE, COLUMNS, FLOORS, ACTORS, FRAMES, ROUNDS = 16, 150, 20, 100, 300, 9

local function level()
  math.randomseed(1)
  local tiles, actors = {}, {}
  for floor = 1, FLOORS do
    for column = 1, COLUMNS do
      local isWall = column == 1 or column == COLUMNS or math.random() < 0.05
      local rise = isWall and TILE or 0
      tiles[#tiles + 1] = {x = column * TILE, y = floor * 6 * TILE - rise, w = TILE, h = TILE + rise}
    end
  end
  for k = 1, ACTORS do
    local x, y = (3 + math.random() * (COLUMNS - 6)) * TILE, (math.random(FLOORS) * 6 - 3) * TILE
    actors[k] = {x = x, y = y, w = 12, h = 14, vx = math.random() * 4 - 2, vy = 0, isActor = true}
  end
  return tiles, actors
end

local function respond(_, other)
  return not other.isActor and "slide" or nil
end

local function turn(actor, normalX, normalY)
  if normalX ~= 0 then actor.vx = -actor.vx end
  if normalY ~= 0 then actor.vy = 0 end
end

-- Each game returns its actors, and a function that plays one frame.
local function withCbench(filter)
  local world, tiles, actors = cbench.new(), level()
  for _, tile in ipairs(tiles) do world:add(tile) end
  for _, actor in ipairs(actors) do
    actor.layer = 2
    world:add(actor)
  end
  world:setColliding(2, 2, filter ~= nil)
  return actors, function()
    for _, actor in ipairs(actors) do
      actor.vy = actor.vy + 0.25
      local x, y, hits = world:slide(actor, actor.vx, actor.vy, filter)
      actor.x, actor.y = x, y
      if #hits > 0 then
        local normalX, normalY = 0, 0
        for k = 1, #hits do normalX, normalY = normalX + hits[k].normalX, normalY + hits[k].normalY end
        turn(actor, normalX, normalY)
      end
    end
  end, world
end

local function withBump(cell)
  local world, tiles, actors = bump.newWorld(cell), level()
  for _, tile in ipairs(tiles) do world:add(tile, tile.x, tile.y, tile.w, tile.h) end
  for _, actor in ipairs(actors) do world:add(actor, actor.x, actor.y, actor.w, actor.h) end
  return actors, function()
    for _, actor in ipairs(actors) do
      actor.vy = actor.vy + 0.25
      local x, y, hits, count = world:move(actor, actor.x + actor.vx, actor.y + actor.vy, respond)
      actor.x, actor.y = x, y
      for k = 1, count do turn(actor, hits[k].normal.x, hits[k].normal.y) end
    end
  end
end

local function microseconds(work, repeats, calls)
  collectgarbage()
  local started = os.clock()
  for _ = 1, repeats do work() end
  return 1e6 * (os.clock() - started) / (repeats * calls)
end

local actors, byFunction, world = withCbench(respond)
local games = {byFunction, (select(2, withCbench(nil)))}
for _, cell in ipairs({16, 32, 64}) do games[#games + 1] = select(2, withBump(cell)) end
local function queries()
  for _, actor in ipairs(actors) do world:query(actor.x, actor.y, actor.x + 20, actor.y + 20) end
end

for _ = 1, ROUNDS do
  for _, game in ipairs(games) do io.write(microseconds(game, FRAMES, ACTORS), " ") end
  print(microseconds(queries, FRAMES, ACTORS))
end

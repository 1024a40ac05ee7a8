-- What the Lua module promises beyond right answers. It prints each error that it provokes.
local broadphase = require("cbench").new()

local function provoke(method, ...)
  print((select(2, pcall(broadphase[method], broadphase, ...))))
end

local function box(id, row)
  return {x = 0, y = 0, width = 2, height = 2, id = id, row = row}
end

provoke("pairs")
local objects = {box(-5, 0), box(2 ^ 40, 1), box(7, 2)}
broadphase:update(objects)
provoke("update", {{x = 3, y = 0, w = -1, h = 2}})
provoke("update", {objects[1], objects[1]})
provoke("update", {[objects[1]] = true})
provoke("setColliding", 1, 65, false)
provoke("nearest", 0, 0, 0)
collectgarbage()
local found = 0
for _, b in broadphase:pairs() do found = found + b.row + #broadphase:query(0, 0, 1, 1) end
io.write(found, " ", #broadphase:nearest(9, 9, math.huge), " ", #broadphase:contacts(), " ")
table.remove(objects, 2)
broadphase:update(objects)
collectgarbage()
local sum = 0
for _, contact in ipairs(select(2, broadphase:contacts())) do sum = sum + contact[1].id + contact[2].id end
print(("%.0f"):format(sum))

local gapped = {box(), box(), box(), box(), box(), box(), box()}
gapped[4] = nil
assert(not pcall(broadphase.update, broadphase, gapped))
assert(select(2, pcall(broadphase.update, broadphase, {box(), {x = 1, y = 1}})):find("object 2"))

-- The library outlives its module.
broadphase, package.loaded.cbench = nil, nil
for _ = 1, 3 do collectgarbage() end

-- The example only prints, so it needs no window and no sound.
function love.conf(settings)
  for name in pairs(settings.modules) do settings.modules[name] = name == "event" end
  settings.console = true
end

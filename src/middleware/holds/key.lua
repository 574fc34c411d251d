-- The key that has a hold's jobs.
return function(kind, name)
  return 'pillion:held:' .. kind .. ':' .. name
end

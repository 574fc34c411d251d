// The build turns each Lua file into a module of this shape.
declare module '*.lua' {
  const luaModule: import('./script').LuaModule;
  export = luaModule;
}

export { Resume } from './resume';
export { Server } from './server';

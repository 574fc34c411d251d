FROM node:26-slim
WORKDIR /app

COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

USER node
# Not through npm or a shell, so that the worker itself receives TERM.
ENTRYPOINT ["node", "bin/pillion.js"]
CMD ["-r", "./examples/demo/workers.ts"]

// Hardhat's own node, for the comparison with it.
module.exports = {
  solidity: "0.8.30",
  networks: { hardhat: { initialDate: new Date(process.env.GENESIS_TIME * 1000).toISOString() } },
};

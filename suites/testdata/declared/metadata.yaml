name: declared
series: [kubernetes]
